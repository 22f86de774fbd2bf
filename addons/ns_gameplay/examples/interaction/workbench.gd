extends StaticBody3D
## Three actions on one actor: a hold that needs a plank, a mash, and a press.

var wear := 0


func _get_interaction_option(_user: Node, option: NsInteractionOption) -> bool:
	return option.action_id != &"repair" or wear > 0


func _on_use_interacted(user: Node, action_id: StringName) -> void:
	match action_id:
		&"craft":
			user.call("add_item", "lockpick")
			wear += 1
		&"repair":
			wear = 0
		&"inspect":
			($Note as Label3D).text = "Wear: %d" % wear
