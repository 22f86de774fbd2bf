extends "../stage.gd"
## Checks that the car changes up, and then goes on gaining speed.


func check_result(_subject: Object):
	var car: NsVehicle = get_node("SportsCar")
	await test.seconds(5.0)
	test.check_eq(car.gear, 2)
	test.check(car.speed > 20.0, "the car pulls in second gear")
