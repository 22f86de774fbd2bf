extends Node3D
## A lift. Each child of "Landings" is a floor, with a button that calls the lift.
##
## Move a landing to set the height of its floor, and duplicate one for another floor. The button
## in the car goes to the next floor.

@onready var mechanism: NsMechanism = $Car/NsMechanism


func _ready() -> void:
	var heights := PackedFloat32Array()
	for landing: Node3D in $Landings.get_children():
		var button: NsInteractableActor = landing.get_node("Use")
		button.interacted.connect(_on_button_interacted.bind(heights.size()))
		heights.append(landing.position.y)
	mechanism.stops = heights


func _on_button_interacted(_user: Node, _action_id: StringName, stop: int) -> void:
	mechanism.go_to_stop(stop)
