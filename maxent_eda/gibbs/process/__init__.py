"""The strategy that searches by Gaussian processes, on other alphabets or with a limit on the ones."""
