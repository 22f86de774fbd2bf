extends NsInteractableActor
## The actor of a ready-made mechanism. Its prompt says what a use would do.

## The prompt while the mechanism is open. While it is closed, the prompt is [member prompt_text].
@export var close_text := "Close"


func _get_interaction_option(_user: Node, option: NsInteractionOption) -> bool:
	var mechanism := NsMechanism.of(option.action)
	if not (mechanism and mechanism.is_open()):
		return true
	# While someone winds a mechanism open, a helper can only join in.
	if mechanism.control != NsMechanism.CONTROL_HOLD or not mechanism.is_moving():
		option.prompt_text = close_text
	return true
