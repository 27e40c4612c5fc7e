#pragma once

static const float3 LUMA = float3(0.2126, 0.7152, 0.0722);

float Luma(float3 color) { return dot(color, LUMA); }
