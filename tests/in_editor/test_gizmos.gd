@tool
extends "rig.gd"

const Figure := preload("res://addons/ns_gameplay/editor/figure.gd")


func test_each_kind_of_node_gets_one():
	await open_level([player(), car(), lever()])
	for kind in Figure.CLASSES:
		check(gizmo_of(first(kind)), kind)


func test_the_figures_have_the_sizes_of_the_settings():
	await open_level([with(player(), {radius = 0.5, height = 2.2}), car()])
	check_box(Figure.new(first("KCC")).shape.points, Vector3(-0.5, 0, -0.5), Vector3(0.5, 2.2, 0.5))
	var wheel := Figure.new(first("NsVehicleSuspension"))
	check_box(wheel.shape.points, Vector3(-0.11, -0.33, -0.33), Vector3(0.11, 0.33, 0.33))
	check_near(bounds(wheel.guides.points).size.y, 0.3, 1e-4, "the travel, up and down")
	var reach := Figure.new(first("NsInteractionComponent"))
	check_box(reach.shape.points, Vector3.ONE * -2.5, Vector3.ONE * 2.5)
	var stance := Figure.new(first("NsVehicle"))
	check_box(stance.details.points, Vector3(-0.8, -0.6, -1.3), Vector3(0.8, 0, 1.3))
	var sensor = with(first("NsInteractionViewSensor"), {assist_angle = PI / 6})
	check_box(Figure.new(sensor).shape.points, Vector3(-2.5, -0.9, -5), Vector3(2.5, 4.1, 0))


func test_dragging_a_handle_sets_the_length_and_can_be_undone():
	await open_level([KCC.new()])
	var kcc: KCC = first("KCC")
	var camera: Camera3D = add(with(Camera3D.new(), {position = Vector3(0, 1, 5)}))
	get_viewport().size = Vector2i(800, 600)
	var gizmo := gizmo_of(kcc)
	var plugin = gizmo.get_plugin()
	check_eq(plugin._get_handle_name(gizmo, 1, false), "Height")
	plugin._set_handle(gizmo, 1, false, camera, camera.unproject_position(Vector3.UP * 2.5))
	plugin._commit_handle(gizmo, 1, false, 1.8, false)
	check_near(kcc.height, 2.5, 1e-4)
	await press(KEY_Z)
	check_near(kcc.height, 1.8, 1e-4)
	plugin._set_handle(gizmo, 0, false, camera, camera.unproject_position(Vector3.RIGHT * 500))
	check_between(kcc.radius, 2.0, 50.0, "a long drag stays within what the setting allows")


func gizmo_of(node: Node3D) -> EditorNode3DGizmo:
	for gizmo in node.get_gizmos():
		if gizmo.get_plugin().get_script():
			return gizmo
	return null


func bounds(points: PackedVector3Array) -> AABB:
	var all := AABB(points[0], Vector3.ZERO)
	for point in points:
		all = all.expand(point)
	return all


func check_box(points: PackedVector3Array, low: Vector3, high: Vector3):
	check_near(bounds(points).position, low, 1e-3)
	check_near(bounds(points).end, high, 1e-3)
