extends "../stage.gd"


func check_result(car: Object):
	var start: Vector3 = car.position
	for go_back: Callable in [car.try_again, car.restart_race]:
		car.throttle = 1.0
		await test.seconds(2.0)
		test.check(car.position.distance_to(start) > 5.0)
		car.throttle = 0.0
		go_back.call()
		await test.ticks(2)
		test.check_near(car.position, start, 0.1)
