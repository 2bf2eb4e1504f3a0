"""`python -m kgx`."""

from kgx.cli import main

raise SystemExit(main())
