extends HBoxContainer
## One line of the prompt: what to press, and what that does.


## Shows the row. `gesture` is what to press, such as "Hold E". If it is empty, no key is shown.
func display(gesture: String, text: String, is_usable: bool) -> void:
	var key: Label = $Key
	var action: Label = $Action
	key.text = gesture
	key.visible = not gesture.is_empty()
	key.theme_type_variation = &"NsPromptKey" if is_usable else &"NsPromptKeyDimmed"
	action.text = text
	action.theme_type_variation = &"NsPromptAction" if is_usable else &"NsPromptActionDimmed"
	show()
