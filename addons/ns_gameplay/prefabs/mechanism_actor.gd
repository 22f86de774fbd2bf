extends NsInteractableActor
## The actor of a ready-made mechanism. Its prompt says what a use would do.

## The prompt while the mechanism is open. While it is closed, the prompt is [member prompt_text].
@export var close_text := "Close"


func _get_interaction_option(_user: Node, option: NsInteractionOption) -> bool:
	var mechanism := NsMechanism.of(option.action)
	if mechanism and mechanism.is_open():
		option.prompt_text = close_text
	return true
