extends "../online_stage.gd"


func make_node(title: String) -> Node:
	if title == "Thud":
		return AudioStreamPlayer3D.new()
	if title != "RigidBody3D":
		return super(title)
	var crate := Level.crate(20.0, Vector3.UP * 2.0)
	crate.add_child(NsNetworkBody.new(), true)
	return crate


func is_called_by_test(_subject: Object, _method: String) -> bool:
	return false


func check_online(subject: Object):
	if subject is RigidBody3D:
		await test.seconds(1.0)
		test.check(subject.health < 10, "the fall does damage on the server")
		test.check_eq(client_copy.health, 10)
		return
	for root in [server, client]:
		var crate := make_node("RigidBody3D")
		crate.name = "Crate"
		root.add_child(crate)
	var players := add_characters("Player", Vector3.BACK * 3.0, CLIENT_ID)
	await test.seconds(2.0)
	players[1].set_input_direction(Vector3.FORWARD * 0.3)
	await test.seconds(1.5)
	test.check("Crate" in client_copy.label.text, client_copy.label.text)
