"""The compiled evaluation of fitness functions, and their exact optima."""
