extends "usable_object.gd"
## A use on the server switches the lamp on a client.


func check_result(subject: Object):
	var lamps := []
	var users := []
	for root in await test.peers(1):
		var lamp: Node = subject.duplicate()
		lamp.name = "Lamp"
		root.add_child(lamp)
		lamps.append(lamp)
		var user := Node3D.new()
		user.name = "User"
		user.add_child(NsInteractionComponent.new(), true)
		root.add_child(user)
		users.append(user.get_child(0))
	await test.seconds(0.5)
	test.check(users[0].interact(lamps[0]).succeeded)
	await test.seconds(0.5)
	test.check(not lamps[1].get_node("OmniLight3D").visible)
