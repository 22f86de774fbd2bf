extends RefCounted
## Describes a character's ground, contacts and stages for the debug overlay, in text and in arrows.

const Marks := preload("marks.gd")
const Markup := preload("markup.gd")

const KINDS: Dictionary[int, String] = {
	KCCHit.KIND_GROUND: "ground",
	KCCHit.KIND_SLOPE: "steep slope",
	KCCHit.KIND_WALL: "wall",
	KCCHit.KIND_CEILING: "ceiling",
	KCCHit.KIND_TRIGGER: "area",
}
## The properties of [KCCData] that are named after the ground while they are true.
const FLAGS: Array[String] = ["is_on_ledge", "is_crouching", "is_crushed", "has_stepped_up"]
## The length of the arrow that shows a normal, in metres.
const NORMAL_LENGTH := 0.5
## A velocity's arrow ends where the character would be after this many seconds.
const LOOK_AHEAD := 0.25
## The most stages that are listed.
const MAX_STAGES := 24


## The panel with the character's ground, speed and contacts, as BBCode.
static func text(kcc: KCC) -> String:
	var data := kcc.data
	var velocities := [data.kinematic_velocity, data.dynamic_velocity, data.platform_velocity]
	var speeds := velocities.map(func(velocity: Vector3) -> float: return velocity.length())
	var rows: Array[Array] = [
		["Ground", _describe_ground(kcc)],
		["Speed", "%.2f m/s" % data.real_velocity.length()],
		["", "kinematic %.1f, dynamic %.1f, platform %.1f" % speeds],
		["Contacts", _describe_contacts(data)],
	]
	return Markup.heading("Character", kcc) + Markup.table(rows)


## The panel that lists the processors which ran in each stage of the last move, as BBCode.
## A suppressed processor is struck out.
static func stages(kcc: KCC) -> String:
	var processors_by_stage: Dictionary[String, PackedStringArray] = {}
	for entry: Dictionary in kcc.get_stage_trace():
		var stage := "  ".repeat(entry.depth) + Markup.plain(entry.stage)
		var title := Markup.name_of(entry.processor)
		if entry.suppressed:
			title = Markup.tint("[s]%s[/s]" % title, Markup.BAD)
		if stage not in processors_by_stage:
			processors_by_stage[stage] = PackedStringArray()
		if title not in processors_by_stage[stage]:
			processors_by_stage[stage].append(title)
	var rows: Array[Array] = []
	for stage: String in processors_by_stage.keys().slice(0, MAX_STAGES):
		rows.append([stage, ", ".join(processors_by_stage[stage])])
	if processors_by_stage.size() > MAX_STAGES:
		rows.append(["", "and %d more stages" % (processors_by_stage.size() - MAX_STAGES)])
	return "" if rows.is_empty() else Markup.heading("Stages", kcc) + Markup.table(rows)


## Adds the character's footprint, velocity and contact normals to [param marks].
static func mark(kcc: KCC, marks: Marks) -> void:
	var data := kcc.data
	var feet := data.target_position
	marks.pen(Markup.FAINT).circle(feet, data.up_direction, kcc.radius)
	marks.pen(Markup.ACCENT).arrow(feet, feet + data.real_velocity * LOOK_AHEAD)
	if data.is_grounded:
		var tip := data.ground_point + data.ground_normal * NORMAL_LENGTH
		marks.pen(Markup.GOOD).arrow(data.ground_point, tip)
	for hit: KCCHit in data.get_hits():
		if hit.kind != KCCHit.KIND_GROUND:
			marks.pen(Markup.BAD).arrow(hit.point, hit.point + hit.normal * NORMAL_LENGTH)


static func _describe_ground(kcc: KCC) -> String:
	var data := kcc.data
	var ground := Markup.tint("in the air for %.1f s" % data.air_time, Markup.BAD)
	if kcc.get_seat():
		ground = "seated on " + Markup.name_of(kcc.get_seat())
	elif data.is_grounded:
		var collider := Markup.name_of(data.ground_collider)
		ground = Markup.tint("%s, %.0f°" % [collider, rad_to_deg(data.ground_angle)], Markup.GOOD)
	for flag: String in FLAGS:
		if data.get(flag):
			# This turns "is_on_ledge" into "on ledge".
			ground += ", " + flag.substr(flag.find("_") + 1).replace("_", " ")
	return ground


static func _describe_contacts(data: KCCData) -> String:
	var contacts := PackedStringArray()
	for hit: KCCHit in data.get_hits():
		var contact := "%s (%s)" % [Markup.name_of(hit.collider), KINDS[hit.kind]]
		if contact not in contacts:
			contacts.append(contact)
	return "\n".join(contacts) if contacts else "none"
