extends KCC
## Walks its round, and switches off each lamp that its area sensor finds burning.

const Lamp := preload("lamp.gd")
const PACE := 0.3
## How near a corner of the round counts as there, in metres.
const ARRIVED := 0.4

## Its children are the corners of the round.
@export var corners: Node3D

var _next := 0


func _physics_process(_delta: float) -> void:
	var way := (corners.get_child(_next) as Node3D).global_position - global_position
	if way.length() < ARRIVED:
		_next = (_next + 1) % corners.get_child_count()
	set_input_direction(way.normalized() * PACE)


func _on_interaction_focus_changed(actor: NsInteractableActor) -> void:
	var lamp := actor.get_host() as Lamp if actor else null
	if lamp and lamp.is_on and is_controlled_here():
		($Interaction as NsInteractionComponent).interact(actor, &"switch")
