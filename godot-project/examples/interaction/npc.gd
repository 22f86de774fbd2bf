extends KCC
## Walks straight on, and opens each closed door that its area sensor finds.


func _ready() -> void:
	set_input_direction(-global_basis.z * 0.3)


func _on_interaction_focus_changed(actor: NsInteractableActor) -> void:
	if actor and is_same(actor.get_host().get("open"), false):
		($Interaction as NsInteractionComponent).interact(actor)
