@tool
extends EditorNode3DGizmoPlugin
## Draws the gizmos of the addon's nodes in the 3D view, and lets their lengths be dragged.
## [code]figure.gd[/code] works out what each gizmo shows.

const Figure := preload("figure.gd")

const SHAPE_COLOR := Color(0.3, 0.9, 1.0, 0.7)
const GUIDE_COLOR := Color(1.0, 0.8, 0.2)
## A dragged length is rounded to this step, in metres. It is never less than two steps.
const DRAG_STEP := 0.01
## The length that stands for an endless line, in metres.
const FAR := 4096.0
## A script cannot read a setting's upper limit. But each of these settings allows at least this
## many times the value at which its slider ends.
const SLIDER_OVERRUN := 5.0


func _init() -> void:
	# The editor's own gizmo material is very faint while the node is not selected. That will not
	# do for a character that has no mesh yet.
	var material := StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.disable_fog = true
	material.albedo_color = SHAPE_COLOR
	add_material("shape", material)
	create_material("guide", GUIDE_COLOR, false, true)
	create_handle_material("handles")


func _get_gizmo_name() -> String:
	return "NsGameplay"


func _has_gizmo(node: Node3D) -> bool:
	return node.get_class() in Figure.CLASSES


func _redraw(gizmo: EditorNode3DGizmo) -> void:
	gizmo.clear()
	var node := gizmo.get_node_3d()
	if not node.is_inside_tree() or is_zero_approx(node.global_basis.determinant()):
		return
	var figure := Figure.new(node)
	var guides := figure.guides.points
	if node in EditorInterface.get_selection().get_selected_nodes():
		guides += figure.details.points
	gizmo.add_lines(figure.shape.points, get_material("shape", gizmo))
	gizmo.add_lines(guides, get_material("guide", gizmo))
	if node is KCC or node is NsVehicleSuspension:
		gizmo.add_collision_segments(figure.shape.points)
	var points := PackedVector3Array()
	for property: StringName in figure.handles:
		points.append(figure.handles[property] * node.get(property))
	if not points.is_empty():
		gizmo.add_handles(points, get_material("handles", gizmo), [])


func _get_handle_name(gizmo: EditorNode3DGizmo, id: int, _secondary: bool) -> String:
	return _handle_property(gizmo, id).capitalize()


func _get_handle_value(gizmo: EditorNode3DGizmo, id: int, _secondary: bool) -> Variant:
	return gizmo.get_node_3d().get(_handle_property(gizmo, id))


func _set_handle(
	gizmo: EditorNode3DGizmo, id: int, _secondary: bool, camera: Camera3D, cursor: Vector2
) -> void:
	var node := gizmo.get_node_3d()
	var property := _handle_property(gizmo, id)
	var direction := Figure.new(node).handles[property]
	# The handle goes to the point on its line that is nearest to the ray under the cursor.
	var nearest := Geometry3D.get_closest_points_between_segments(
		Vector3.ZERO,
		direction * FAR,
		node.to_local(camera.project_ray_origin(cursor)),
		node.to_local(camera.project_position(cursor, FAR))
	)
	var length := snappedf(nearest[0].length(), DRAG_STEP)
	node.set(property, clampf(length, 2.0 * DRAG_STEP, _max_length(node, property)))
	node.update_gizmos()


func _commit_handle(
	gizmo: EditorNode3DGizmo, id: int, _secondary: bool, restore: Variant, cancel: bool
) -> void:
	var node := gizmo.get_node_3d()
	var property := _handle_property(gizmo, id)
	if cancel:
		node.set(property, restore)
		node.update_gizmos()
		return
	var history := EditorInterface.get_editor_undo_redo()
	history.create_action("Set " + property)
	history.add_do_property(node, property, node.get(property))
	history.add_undo_property(node, property, restore)
	history.commit_action()


## The name of the property that the handle `id` edits.
func _handle_property(gizmo: EditorNode3DGizmo, id: int) -> StringName:
	return Figure.new(gizmo.get_node_3d()).handles.keys()[id]


## The greatest length that a handle may give to `property`.
func _max_length(node: Node3D, property: StringName) -> float:
	for row: Dictionary in node.get_property_list():
		if row.name == property:
			return SLIDER_OVERRUN * float(row.hint_string.get_slice(",", 1))
	return FAR
