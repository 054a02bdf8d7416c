import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from shallows import ShallowsError
from shallows.media.images import read_image
from shallows.media.listing import list_images

RGB = np.random.default_rng(0).integers(256, size=(6, 9, 3), dtype=np.uint8)


NOISE = np.random.default_rng(0).integers(256, size=(90, 120, 3), dtype=np.uint8)


@pytest.mark.parametrize("name", ["a.png", "é (1).TIF", "a.bmp", "a.webp"])
def test_formats(tmp_path, name):
    Image.fromarray(RGB).save(tmp_path / name, lossless=True)
    assert np.array_equal(read_image(tmp_path / name, 3).pixels, RGB)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_deep_images_keep_their_contrast(tmp_path, bits, name, channels):
    pixels = RGB[..., :channels]
    cv2.imwrite(str(tmp_path / name), pixels[..., ::-1].astype(np.uint16) << (bits - 8))
    assert np.array_equal(read_image(tmp_path / name, channels).pixels, pixels)


def test_exif_rotation(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_image(tmp_path / "a.png", 3).pixels, RGB)


def test_a_truncated_file_is_not_filled_in(tmp_path):
    Image.fromarray(np.tile(RGB, (30, 30, 1))).save(tmp_path / "a.jpg")
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:5000])
    with pytest.raises(ShallowsError, match=r"a\.jpg cannot be read"):
        read_image(tmp_path / "a.jpg", 3)


def test_listing_is_in_natural_order_without_clutter(tmp_path):
    for name in ("f10.JPG", "f2.jpg", "._f2.jpg", "Thumbs.db"):
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["f2.jpg", "f10.JPG"]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_turned_as_pillow_turns_it(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(NOISE).save(tmp_path / "a.jpg", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg"))
    assert np.array_equal(read_image(tmp_path / "a.jpg", 3).pixels, upright)


def test_a_jpeg_with_a_hole_is_damaged_but_one_with_padding_is_not(tmp_path):
    Image.fromarray(NOISE).save(path := tmp_path / "a.jpg")
    content, clean = path.read_bytes(), read_image(path, 3).pixels
    path.write_bytes(content[:-2] + bytes(9) + content[-2:])
    assert np.array_equal(read_image(path, 3).pixels, clean)
    path.write_bytes(content[:2000] + content[3000:])
    with pytest.raises(ShallowsError, match="premature end"):
        read_image(path, 3)
