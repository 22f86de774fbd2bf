extends "../stage.gd"


func make_base(_kind: String) -> Node:
	var tank: NsVehicle = load(ADDON % "vehicles/tank").instantiate()
	tank.steering.mode = NsVehicleSteering.MODE_WHEELS
	return tank


func check_result(tank: Object):
	tank.steer = 1.0
	await test.seconds(3.0)
	test.check_near(tank.yaw_rate, -1.0, 0.25, "it turns on the spot")
