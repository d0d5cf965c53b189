braze_library(braze_frontend frontend braze_ir)
