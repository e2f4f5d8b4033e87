"""`python -m localqa` is the `localqa` command."""

from localqa.cli import main

if __name__ == "__main__":
    main()
