extends "../stage.gd"


func check_result(car: Object):
	var original := make_node("PoliceCar")
	for wheel: String in ["FrontLeft", "RearLeft", "RearRight"]:
		var gain: float = car.get_node(wheel).tire.friction / original.get_node(wheel).tire.friction
		test.check_near(gain, 1.1 if wheel.begins_with("Rear") else 1.0, 0.001, wheel)
	original.free()
