class_name Jetpack
extends "res://addons/ns_gameplay/examples/kcc/jetpack.gd"
## The example's jetpack with a class name, as a game's own processor would have.
