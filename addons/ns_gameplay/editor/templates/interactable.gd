# meta-name: Interactable
# meta-description: Sets the text of its prompt, and reacts to being used
# meta-default: true
extends NsInteractableActor

var is_on := false


func _ready() -> void:
	interacted.connect(_on_interacted)


# This is called often, so change nothing but the option. Return false to offer nothing.
func _get_interaction_option(_user: Node, option: NsInteractionOption) -> bool:
	option.prompt_text = "Turn off" if is_on else "Turn on"
	return true


# This is called once for each use, on the machine that decides the outcome.
func _on_interacted(_user: Node, _action_id: StringName) -> void:
	is_on = not is_on
