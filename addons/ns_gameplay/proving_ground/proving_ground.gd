@icon("../icons/proving_ground.svg")
class_name NsProvingGround
extends Node3D
## Measures a vehicle scene: 0-100 km/h, top speed, braking, skid pad and step steer.
##
## Set [member vehicle_scene] and run the scene, or name the vehicle on the command line:
## [codeblock lang=text]
## godot --headless --fixed-fps 60 addons/ns_gameplay/proving_ground/proving_ground.tscn -- car.tscn
## [/codeblock]
## [codeblock]
## extends Node
##
## const GROUND := preload("res://addons/ns_gameplay/proving_ground/proving_ground.tscn")
##
## func measure(vehicle_scene: PackedScene) -> void:
##     var ground: NsProvingGround = GROUND.instantiate()
##     ground.vehicle_scene = vehicle_scene
##     add_child(ground)
##     var results: Dictionary = await ground.finished
##     print(results)
## [/codeblock]

## The trials are over. [code]results[/code] is empty if there was no vehicle to try.
## [member write_error] says whether the reports were written.
signal finished(results: Dictionary)

# gdlint: disable=load-constant-name
const _Files := preload("../files.gd")
const _Plot := preload("plot.gd")
const _SceneCheck := preload("../scene_check.gd")
const _TestDriver := preload("test_driver.gd")
const _Trials := preload("trials.gd")
const _COLUMNS := 3
const _CAMERA_OFFSET := Vector3(8.0, 4.0, 8.0)

## A scene with an [NsVehicle] in it, at its root or below.
@export var vehicle_scene: PackedScene
## Where the figures (JSON) and the plots (SVG) are written, named after the scene.
@export_dir var output_folder := "user://proving_ground"
## How many times faster than life the trials run. The length of a physics tick stays the same.
@export_range(1, 20) var speed_up := 8

## Why a report could not be written, or [constant OK]. The old report is then as it was.
var write_error := OK

var _vehicle: NsVehicle
var _present_speed_up := 1

@onready var _camera: Camera3D = get_node_or_null("Camera")
@onready var _sheet: GridContainer = get_node_or_null("Sheet")


func _ready() -> void:
	if not (_camera and _sheet):
		_SceneCheck.refuse_bare(self, "NsProvingGround", "proving_ground/proving_ground.tscn")
		return
	var is_main := get_tree().current_scene == self
	var arguments := OS.get_cmdline_user_args()
	if is_main and not arguments.is_empty():
		vehicle_scene = load(arguments[0]) as PackedScene
		output_folder = arguments[1] if arguments.size() > 1 else output_folder
	await get_tree().physics_frame
	var results := await _run()
	finished.emit(results)
	if is_main and DisplayServer.get_name() == "headless":
		get_tree().quit(1 if results.is_empty() or write_error != OK else 0)


func _process(_delta: float) -> void:
	if is_instance_valid(_vehicle):
		var target := _vehicle.global_position
		_camera.look_at_from_position(target + _CAMERA_OFFSET, target)


func _exit_tree() -> void:
	_set_speed_up(1)


func _run() -> Dictionary:
	_vehicle = _add_vehicle()
	if _vehicle == null:
		push_error("The proving ground needs a vehicle_scene with an NsVehicle in it.")
		return {}
	var driver := _TestDriver.new()
	_vehicle.add_child(driver)
	var trials := _Trials.new(driver)
	_set_speed_up(speed_up)
	await trials.run_all()
	_set_speed_up(1)
	driver.queue_free()
	_vehicle.controller_peer = NsVehicle.CONTROLLER_NONE
	_report(trials)
	return trials.results


# Instantiates the scene, and stands its vehicle on the ground, heading along -Z.
func _add_vehicle() -> NsVehicle:
	if vehicle_scene == null:
		return null
	var scene := vehicle_scene.instantiate()
	add_child(scene)
	var found := find_children("*", "NsVehicle", true, false)
	if found.is_empty():
		return null
	var vehicle: NsVehicle = found[0]
	var height := 0.0
	for wheel in vehicle.get_wheels():
		height = maxf(height, wheel.wheel_radius - vehicle.to_local(wheel.global_position).y)
	vehicle.teleport(Transform3D(Basis(), Vector3.UP * height))
	($Ground as StaticBody3D).collision_layer = vehicle.collision_mask
	return vehicle


# Makes the game run `times` as fast as real time. The tick rate rises by the same factor, so that a
# tick simulates the same length of time.
func _set_speed_up(times: int) -> void:
	var factor := float(times) / _present_speed_up
	_present_speed_up = times
	Engine.time_scale *= factor
	Engine.physics_ticks_per_second = roundi(Engine.physics_ticks_per_second * factor)
	Engine.max_physics_steps_per_frame = roundi(Engine.max_physics_steps_per_frame * factor)


# Prints the results, shows the plots, and writes both to files.
func _report(trials: _Trials) -> void:
	var size := _Plot.SIZE * Vector2(_COLUMNS, ceilf(trials.plots.size() / float(_COLUMNS)))
	var svg := '<svg xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" '
	svg += 'width="%d" height="%d">\n' % [size.x, size.y]
	for index in trials.plots.size():
		var plot := trials.plots[index]
		print("%s: %s" % [plot.title, plot.summary])
		svg += plot.to_svg(_Plot.SIZE * Vector2(index % _COLUMNS, floorf(index / float(_COLUMNS))))
		var canvas := Control.new()
		canvas.custom_minimum_size = _Plot.SIZE
		canvas.draw.connect(func() -> void: plot.draw_on(canvas))
		_sheet.add_child(canvas)
	_write_report("svg", svg + "</svg>\n")
	_write_report("json", JSON.stringify(trials.results, "\t") + "\n")


func _write_report(extension: String, text: String) -> void:
	var stem := vehicle_scene.resource_path.get_file().get_basename()
	var path := output_folder.path_join("%s.%s" % [stem if stem else "vehicle", extension])
	var error := _Files.write_text(path, text)
	if error == OK:
		print("Wrote ", ProjectSettings.globalize_path(path))
	else:
		write_error = error
		push_error("Cannot write %s: %s." % [path, error_string(error)])
