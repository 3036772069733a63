"""The Python API, which the command line calls too. It prints nothing, and changes no global setting."""
