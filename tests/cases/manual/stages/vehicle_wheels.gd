extends "../stage.gd"


func check_result(car: Object):
	var driven: Array = car.get_wheels().filter(func(wheel): return wheel.driven)
	test.check_eq(driven, [car.get_node("RearLeft"), car.get_node("RearRight")])
	test.check(car.get_wheels()[1].detached)
