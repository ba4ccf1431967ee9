"""The package's functions in terms of the registry's routines, on the arrays of any library.

`manymat.linalg` and `manymat.torch` give them their signatures. One that gives `Results` ends them with the status.
With `checked`, a member that has failed raises an error where it does in numpy.
"""
