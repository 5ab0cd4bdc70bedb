# Kinect v1 with the head first, as in UTD-MHAD.
centre: spine_mid
spine: [spine_base, spine_mid]
shoulders: [left_shoulder, right_shoulder]
joints: # in keypoint order; each with the joint that its bone starts from
  head: spine_shoulder
  spine_shoulder: spine_shoulder
  spine_mid: spine_shoulder
  spine_base: spine_mid
  left_shoulder: spine_shoulder
  left_elbow: left_shoulder
  left_wrist: left_elbow
  left_hand: left_wrist
  right_shoulder: spine_shoulder
  right_elbow: right_shoulder
  right_wrist: right_elbow
  right_hand: right_wrist
  left_hip: spine_base
  left_knee: left_hip
  left_ankle: left_knee
  left_foot: left_ankle
  right_hip: spine_base
  right_knee: right_hip
  right_ankle: right_knee
  right_foot: right_ankle
