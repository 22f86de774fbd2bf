extends "../stage.gd"


func check_result(car: Object):
	Input.action_press("forward")
	await test.seconds(2.0)
	Input.action_release("forward")
	test.check(car.speed > 5.0, "the car drives")
