extends Node
## Drives its parent [NsVehicle] through the proving ground's trials.
##
## It sets the controls in the vehicle's own step, so it overrides any script that sets them too.

## Standard gravity, in m/s².
const ONE_G := 9.81
## How long the vehicle stands at the start line, in seconds.
const SETTLING_TIME := 2.0
## The gains of the cruise control, which is a PI controller. They are the throttle for each m/s
## that the vehicle is too slow, and for each metre that it has fallen behind.
const CRUISE_PROPORTIONAL_GAIN := 0.3
const CRUISE_INTEGRAL_GAIN := 0.2
## A manual gearbox is shifted up at this share of the engine's greatest rpm.
const SHIFT_UP_POINT := 0.95

var throttle := 0.0
var brake := 0.0
var steer := 0.0
## If this is above 0, the cruise control holds this speed, in m/s.
var cruise_speed := 0.0
## The simulated time since [method start], in seconds.
var time := 0.0

var _cruise_throttle := 0.0

@onready var vehicle: NsVehicle = get_parent()
@onready var _start := vehicle.global_transform


func _ready() -> void:
	vehicle.controller_peer = NsVehicle.CONTROLLER_AUTHORITY
	vehicle.input_enabled = true
	vehicle.engine_running = true
	for driver: NsVehicleAI in vehicle.find_children("*", "NsVehicleAI", true, false):
		driver.driving = false


func _vehicle_step(delta: float) -> void:
	time += delta
	if cruise_speed > 0.0:
		var error := cruise_speed - vehicle.local_velocity.length()
		_cruise_throttle = clampf(_cruise_throttle + CRUISE_INTEGRAL_GAIN * error * delta, 0.0, 1.0)
		throttle = _cruise_throttle + CRUISE_PROPORTIONAL_GAIN * error
	vehicle.throttle = throttle
	vehicle.brake = brake
	vehicle.steer = steer
	vehicle.handbrake = 0.0
	var is_manual := vehicle.transmission.mode == NsVehicleTransmission.MODE_MANUAL
	if is_manual and vehicle.rpm > SHIFT_UP_POINT * vehicle.engine.max_rpm:
		# The revs stay high for a moment after a gear change, so wait until the clutch is engaged.
		if vehicle.clutch > 0.0:
			vehicle.shift_up()


## Lets the vehicle settle at the start line, then sets it going at `speed`.
func start(speed: float) -> void:
	throttle = 0.0
	brake = 0.0
	steer = 0.0
	cruise_speed = 0.0
	_cruise_throttle = 0.0
	vehicle.teleport(_start)
	vehicle.gear = mini(1, vehicle.transmission.gear_ratios.size())
	await wait(SETTLING_TIME)
	vehicle.teleport(vehicle.global_transform, -vehicle.global_basis.z * speed)
	await tick()
	time = 0.0


## Waits for the next physics tick.
func tick() -> void:
	await get_tree().physics_frame


## Waits for `duration` seconds of simulated time.
func wait(duration: float) -> void:
	var end := time + duration
	while time < end:
		await tick()


## The rate at which the vehicle turns to the right, in rad/s.
func turn_rate() -> float:
	return -vehicle.angular_velocity.y


## The acceleration towards the centre of a steady turn, in g.
func cornering() -> float:
	return turn_rate() * vehicle.local_velocity.length() / ONE_G


## The mean angle of the wheels that turn to the right, in degrees.
func wheel_angle() -> float:
	var sum := 0.0
	var count := 0
	for wheel in vehicle.get_wheels():
		if wheel.steer_angle > 0.0:
			sum += wheel.steer_angle
			count += 1
	return rad_to_deg(sum / maxi(count, 1))
