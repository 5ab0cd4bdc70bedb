# OpenNI and NiTE, in the order of SBU Kinect Interaction.
centre: torso
spine: [torso, neck]
shoulders: [left_shoulder, right_shoulder]
joints: # in keypoint order; each with the joint that its bone starts from
  head: neck
  neck: torso
  torso: torso
  left_shoulder: neck
  left_elbow: left_shoulder
  left_hand: left_elbow
  right_shoulder: neck
  right_elbow: right_shoulder
  right_hand: right_elbow
  left_hip: torso
  left_knee: left_hip
  left_foot: left_knee
  right_hip: torso
  right_knee: right_hip
  right_foot: right_knee
