extends KCC
## Walks straight on, and opens each closed door that its area sensor finds.


func _ready() -> void:
	set_input_direction(-global_basis.z * 0.3)


func _on_interaction_focus_changed(actor: NsInteractableActor) -> void:
	var door := NsMechanism.of(actor.get_action(&"work")) if actor else null
	if door and not door.is_open():
		($Interaction as NsInteractionComponent).interact(actor)
