def f(x):
    return x.sum()
