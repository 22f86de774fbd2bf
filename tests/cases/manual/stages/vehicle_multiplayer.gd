extends "../online_stage.gd"


func make_node(title: String) -> Node:
	return super("PoliceCar" if title == "Car" else title)


func check_online(subject: Object):
	subject.give_car_to(CLIENT_ID)
	await test.seconds(1.0)
	client_copy.car.throttle = 1.0
	await test.seconds(2.0)
	test.check(subject.car.speed > 5.0, "the client drives the server's car")
	client.multiplayer.multiplayer_peer.close()
	await test.seconds(0.5)
	test.check_eq(subject.car.controller_peer, NsVehicle.CONTROLLER_NONE)
