class_name Mud
extends "res://addons/ns_gameplay/examples/kcc/mud.gd"
## The example's mud with a class name, as a game's own processor would have.
