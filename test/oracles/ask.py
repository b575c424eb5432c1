"""Answers one question of a test: python ask.py <module>.<function>, with the arguments as JSON on stdin."""

import importlib
import json
import sys

module, function = sys.argv[1].split(".")
json.dump(getattr(importlib.import_module(module), function)(*json.load(sys.stdin)), sys.stdout)
