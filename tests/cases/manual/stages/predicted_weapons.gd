extends "../stage.gd"

var _character: KCC


func make_node(title: String) -> Node:
	var node := super(title)
	if node is NsPredicted:
		node.state_properties = ["ammunition", "cooldown"]
		node.input_properties = ["trigger", "aim"]
	return node


func parent_for(_node: Node) -> Node:
	_character = add_node("KCC")
	return _character


func use_resource(processor: Resource):
	_character = add_node("KCC")
	_character.processors.append(processor)
	_character.add_child(NsPredicted.new())


func check_result(subject: Object):
	if subject is KCCProcessor:
		var events := test.record(NsPredicted.of(_character).event)
		_character.set_input(&"shout", true)
		await test.ticks(2)
		test.check(events and events[0][0] == &"shouted")
		return
	add_child(Level.box(Vector3(20, 4, 1), Vector3(0, 2, -10)))
	var shots := test.record(subject.predicted.event)
	Input.action_press("fire")
	await test.seconds(0.4)
	Input.action_release("fire")
	test.check_eq(subject.ammunition, 10)
	test.check_eq(shots.size(), 2)
	test.check(_character.position.z > 0.0, "the recoil pushes the character back")
