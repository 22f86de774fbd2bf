extends "../stage.gd"


func check_result(ford: Object):
	ford.add_child(Level.collider(Vector3(100, 4, 100)))
	var car: NsVehicle = add_node("PoliceCar")
	car.teleport(car.global_transform, Vector3.FORWARD * 20.0)
	await test.seconds(1.0)
	test.check(car.speed < 5.0, "a damping of 2 leaves about a seventh of the speed")
