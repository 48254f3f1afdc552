"""Usage: exits.py CODE COMMAND... Fails unless the command exits with CODE."""

import subprocess
import sys

code = subprocess.call(sys.argv[2:], stderr=subprocess.STDOUT)
sys.exit(0 if code == int(sys.argv[1]) else f"the exit code was {code}")
