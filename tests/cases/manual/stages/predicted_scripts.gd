extends "../online_stage.gd"


func make_base(kind: String) -> Node:
	var node := super(kind)
	var predicted := NsPredicted.new()
	if node is AnimatableBody3D:
		predicted.state_properties = ["time", "position"]
		predicted.controller_peer = NsPredicted.CONTROLLER_NONE
	else:
		predicted.state_properties = ["position", "velocity"]
		predicted.input_properties = ["thrust"]
		predicted.controller_peer = CLIENT_ID
	node.add_child(predicted, true)
	return node


func check_online(subject: Object):
	Input.action_press("ui_up")
	await test.seconds(1.0)
	Input.action_release("ui_up")
	test.check(subject.position.y > 1.0, "it rises on the server")
	test.check(client_copy.position.y > subject.position.y, "the client is ahead")
