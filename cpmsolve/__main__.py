"""`python -m cpmsolve`"""

import sys

from ._cli import program

if __name__ == "__main__":
    sys.exit(program())
