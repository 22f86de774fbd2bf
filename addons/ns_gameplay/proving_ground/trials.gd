extends RefCounted
## The proving ground's standard manoeuvres. Each adds to [member results] and [member plots].
## Speeds are in m/s and times in seconds, unless a name says otherwise.

const Plot := preload("plot.gd")
const TestDriver := preload("test_driver.gd")

## One km/h, in m/s.
const KMH := 1.0 / 3.6
## No trial runs longer than this.
const MAX_TRIAL_TIME := 150.0
## Below this speed the vehicle counts as standing still.
const STANDSTILL := 0.1
## If the vehicle cannot reach this speed, the trials after the sprint are skipped.
const MIN_TOP_SPEED := 2.0
## The vehicle is at its top speed when it has gained less than MIN_GAIN_KMH in GAIN_TIME.
const MIN_GAIN_KMH := 0.2
const GAIN_TIME := 5.0

const SKID_PAD_RADIUS := 40.0
## The vehicle settles on the circle at the entry speed, for the entry time. It then speeds up at
## this acceleration, in m/s².
const SKID_PAD_ENTRY_SPEED := 4.0
const SKID_PAD_ENTRY_TIME := 6.0
const SKID_PAD_ACCELERATION := 0.3
## The vehicle is off the circle when its curvature is wrong by this fraction, when it slides by
## this angle, or when it is this much too slow. The trial ends when it has been off for this long.
const MAX_CURVE_ERROR := 0.05
const MAX_SIDE_SLIP := deg_to_rad(12.0)
const MAX_SPEED_LAG := 3.0
const MAX_TIME_OFF_CIRCLE := 2.0

## The step steer is made at this speed, or at this fraction of the top speed if that is lower.
const STEP_SPEED := 80.0 * KMH
const STEP_SPEED_FRACTION := 0.7
const STEP_CORNERING_G := 0.3
## How long the vehicle runs straight before the step, and is watched after it.
const STEP_TIME := 3.0
## The rise time ends at this fraction of the steady yaw rate.
const RISE_FRACTION := 0.9

## The figures by name, each in the unit that ends its name. A figure that the vehicle did not
## reach is absent.
var results: Dictionary[String, float] = {}
var plots: Array[Plot] = []

var _driver: TestDriver
var _vehicle: NsVehicle
var _top_speed := 0.0


func _init(driver: TestDriver) -> void:
	_driver = driver
	_vehicle = driver.vehicle


func run_all() -> void:
	await _accelerate()
	# The other trials need a vehicle that can get going.
	if _top_speed > MIN_TOP_SPEED:
		await _brake(minf(100.0 * KMH, _top_speed))
		await _circle()
		await _step_steer(minf(STEP_SPEED, STEP_SPEED_FRACTION * _top_speed))


## Accelerates at full throttle from rest, until the speed stops rising.
func _accelerate() -> void:
	var sprint := _new_plot("Sprint", "time (s)", "speed (km/h)")
	var top_speed_plot := _new_plot("Top speed", "time (s)", "speed (km/h)")
	await _driver.start(0.0)
	_driver.throttle = 1.0
	# The time and the speed of the last sample that was a gain on the one before.
	var last_gain := Vector2.ZERO
	while _driver.time < minf(last_gain.x + GAIN_TIME, MAX_TRIAL_TIME):
		await _driver.tick()
		var sample := Vector2(_driver.time, _vehicle.speed / KMH)
		_top_speed = maxf(_top_speed, _vehicle.speed)
		if sample.y > last_gain.y + MIN_GAIN_KMH:
			last_gain = sample
		_add_sparsely(top_speed_plot, sample, 0.25)
		if not results.has("time_to_100_s"):
			_add_sparsely(sprint, sample, 0.05)
			if sample.y >= 100.0:
				results["time_to_100_s"] = sample.x
	results["top_speed_kmh"] = _top_speed / KMH
	sprint.summary = _format_result(
		"0-100 km/h in %.2f s", "time_to_100_s", "100 km/h is out of reach"
	)
	top_speed_plot.summary = "%.1f km/h" % results["top_speed_kmh"]


## Brakes fully from `speed` to a stop.
func _brake(speed: float) -> void:
	var plot := _new_plot("Braking", "distance (m)", "speed (km/h)")
	await _driver.start(speed)
	var start := _vehicle.global_position
	_driver.brake = 1.0
	while _vehicle.speed > STANDSTILL and _driver.time < MAX_TRIAL_TIME:
		await _driver.tick()
		var distance := start.distance_to(_vehicle.global_position)
		plot.points.append(Vector2(distance, maxf(_vehicle.speed, 0.0) / KMH))
	results["braking_from_kmh"] = speed / KMH
	if _driver.time < MAX_TRIAL_TIME:
		results["braking_distance_m"] = start.distance_to(_vehicle.global_position)
	var pattern := "%%.1f m from %.0f km/h" % (speed / KMH)
	plot.summary = _format_result(pattern, "braking_distance_m", "it did not stop")


## Goes ever faster round one circle, until the vehicle cannot keep to it.
func _circle() -> void:
	var plot := _new_plot("Skid pad", "cornering (g)", "wheel angle (°)")
	var entry_speed := minf(SKID_PAD_ENTRY_SPEED, _top_speed / 2.0)
	await _driver.start(entry_speed)
	var off_circle_time := 0.0
	while off_circle_time < MAX_TIME_OFF_CIRCLE and _driver.time < MAX_TRIAL_TIME:
		var since_entry := maxf(_driver.time - SKID_PAD_ENTRY_TIME, 0.0)
		_driver.cruise_speed = entry_speed + SKID_PAD_ACCELERATION * since_entry
		await _driver.tick()
		var delta := _driver.get_physics_process_delta_time()
		var speed := maxf(_vehicle.local_velocity.length(), STANDSTILL)
		var error := 1.0 - _driver.turn_rate() / speed * SKID_PAD_RADIUS
		# The gain grows with the input, so that it suits a vehicle with any steering lock.
		var correction := (0.1 + _driver.steer) * error * 1.5 * delta
		_driver.steer = clampf(_driver.steer + correction, 0.0, 1.0)
		var is_sliding := absf(_vehicle.side_slip_angle) > MAX_SIDE_SLIP
		if _driver.time < SKID_PAD_ENTRY_TIME:
			continue
		var is_lagging := speed < _driver.cruise_speed - MAX_SPEED_LAG
		if absf(error) > MAX_CURVE_ERROR or is_sliding or is_lagging:
			off_circle_time += delta
		else:
			off_circle_time = 0.0
			_add_sparsely(plot, Vector2(_driver.cornering(), _driver.wheel_angle()), 0.005)
	_summarise_circle(plot)


## The understeer gradient is the slope of the wheel angle over the first half of the plot.
func _summarise_circle(plot: Plot) -> void:
	plot.summary = "it cannot keep to a circle of %d m" % SKID_PAD_RADIUS
	if plot.points.size() > 1:
		var gentle := plot.points[0]
		var firm := plot.points[maxi(plot.points.size() >> 1, 1)]
		results["cornering_g"] = plot.points[-1].x
		results["understeer_deg_per_g"] = (firm.y - gentle.y) / (firm.x - gentle.x)
		var figures := [results["cornering_g"], results["understeer_deg_per_g"]]
		plot.summary = "%.2f g; understeer %.2f°/g" % figures


## Drives straight at `speed`, then steers all at once, and records how the yaw rate answers.
func _step_steer(speed: float) -> void:
	var plot := _new_plot("Step steer", "time (s)", "yaw rate (°/s)")
	var input := await _find_step_input(speed)
	await _driver.start(speed)
	_driver.cruise_speed = speed
	await _driver.wait(STEP_TIME)
	_driver.steer = input
	_driver.time = 0.0
	while _driver.time < STEP_TIME:
		plot.points.append(Vector2(_driver.time, rad_to_deg(_driver.turn_rate())))
		await _driver.tick()
	_summarise_step_steer(plot, speed)


## Steers a little more in each tick. Returns the input that gives [constant STEP_CORNERING_G].
func _find_step_input(speed: float) -> float:
	await _driver.start(speed)
	_driver.cruise_speed = speed
	while _driver.cornering() < STEP_CORNERING_G and _driver.steer < 1.0:
		await _driver.tick()
		_driver.steer += (0.005 + 0.3 * _driver.steer) * _driver.get_physics_process_delta_time()
	return _driver.steer


func _summarise_step_steer(plot: Plot, speed: float) -> void:
	var steady := plot.points[-1].y
	plot.summary = "it does not turn"
	if steady > 0.01 and _driver.wheel_angle() > 0.0:
		var rates := Array(plot.points).map(func(point: Vector2) -> float: return point.y)
		var risen := rates.find_custom(
			func(rate: float) -> bool: return rate >= RISE_FRACTION * steady
		)
		results["step_steer_at_kmh"] = speed / KMH
		results["yaw_gain_per_s"] = steady / _driver.wheel_angle()
		results["rise_time_s"] = plot.points[risen].x
		results["overshoot_percent"] = 100.0 * (rates.max() / steady - 1.0)
		var figures := [results["rise_time_s"], results["overshoot_percent"], speed / KMH]
		plot.summary = "90%% in %.2f s, overshoot %.0f%%, at %.0f km/h" % figures


func _new_plot(title: String, x_title: String, y_title: String) -> Plot:
	plots.append(Plot.new(title, x_title, y_title))
	return plots[-1]


## Adds `point` to the plot, unless it is less than `spacing` after the last one.
func _add_sparsely(plot: Plot, point: Vector2, spacing: float) -> void:
	if plot.points.is_empty() or point.x >= plot.points[-1].x + spacing:
		plot.points.append(point)


## Formats the result of this name with `pattern`. Returns `otherwise` if there is no such result.
func _format_result(pattern: String, result: String, otherwise: String) -> String:
	return pattern % results[result] if results.has(result) else otherwise
