"""Runs a command whose files cannot grow past 1,000 bytes."""

import os
import resource
import signal
import sys

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
os.execvp(sys.argv[1], sys.argv[1:])
