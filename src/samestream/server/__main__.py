"""This is the program that a client starts to get a resident: `python -m samestream.server`."""

import gc


def main() -> None:
    """Load the resident, and serve the default home."""
    # Loading makes many objects and hardly any garbage, so collections meanwhile would only slow the start.
    gc.disable()
    from samestream.server import serve

    gc.freeze()
    gc.enable()
    serve.main()


if __name__ == "__main__":
    main()
