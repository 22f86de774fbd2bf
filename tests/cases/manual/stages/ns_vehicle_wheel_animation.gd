extends "../stage.gd"
## Puts the car into animation mode, since the module runs only then.

var _car: NsVehicle


func use_resource(resource: Resource):
	_car = add_node("PoliceCar")
	_car.wheel_animation = resource
	_car.animation_mode = true


func check_result(subject: Object):
	for wheel in _car.get_wheels():
		test.check_near(wheel.spin * wheel.wheel_radius, subject.tread_speed, 0.01)
