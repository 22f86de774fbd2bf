extends "../stage.gd"
## The saved tune loads into another vehicle.

const TUNE := "user://my_tune.ron"


func check_result(subject: Object):
	var other: NsVehicle = add_node("Car")
	test.check_eq(other.load_preset(TUNE), OK)
	test.check_eq([other.mass, other.engine.max_rpm], [1600.0, subject.car.engine.max_rpm])
	DirAccess.remove_absolute(TUNE)
