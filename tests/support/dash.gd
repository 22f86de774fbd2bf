class_name Dash
extends "res://addons/ns_gameplay/examples/kcc/dash.gd"
## The example's dash with a class name, as a game's own processor would have.
