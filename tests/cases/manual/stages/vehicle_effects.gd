extends "../stage.gd"


func check_result(car: Object):
	test.check_eq(car.effects.cylinders, 8)
	test.check(not car.effects.plays_sounds)
