// Prepares a picture as timm does: scale it, cut out the middle, and normalise each channel.

/** Fills a square canvas with the middle `crop` of the picture's shorter side. */
export function drawMiddle(canvas, picture, crop) {
  const context = canvas.getContext("2d");
  const side = Math.min(picture.width, picture.height) * crop;
  const [left, top] = [(picture.width - side) / 2, (picture.height - side) / 2];
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, left, top, side, side, 0, 0, canvas.width, canvas.height);
  return context;
}

/** Gives the red plane, then the green, then the blue. */
export function toPlanes(picture, { size, crop, mean, std }) {
  const context = drawMiddle(new OffscreenCanvas(size, size), picture, crop);
  const rgba = context.getImageData(0, 0, size, size).data;
  const area = size * size;
  const planes = new Float32Array(3 * area);
  for (let channel = 0; channel < 3; channel++) {
    for (let i = 0; i < area; i++) {
      planes[channel * area + i] = (rgba[4 * i + channel] / 255 - mean[channel]) / std[channel];
    }
  }
  return planes;
}
