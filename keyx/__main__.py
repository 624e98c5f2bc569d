"""`python -m keyx` is the `keyx` command."""

from keyx.cli import main

if __name__ == "__main__":
    main()
