extends "../online_stage.gd"


func make_node(title: String) -> Node:
	if not title.ends_with("Player"):
		return super(title)
	var character := KCC.new()
	character.controller_peer = 1 if title == "HostPlayer" else CLIENT_ID
	return character


func check_online(_subject: Object):
	server.multiplayer.multiplayer_peer.close()
	await test.seconds(0.5)
	client_copy.guest_player.set_input_direction(Vector3.FORWARD)
	client_copy.host_player.set_input_direction(Vector3.FORWARD)
	await test.seconds(1.0)
	test.check(client_copy.guest_player.position.z < -1.0)
	test.check_near(client_copy.host_player.position.z, 0.0, 0.01)
