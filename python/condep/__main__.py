import sys

from condep._cli import program

if __name__ == "__main__":
    sys.exit(program())
